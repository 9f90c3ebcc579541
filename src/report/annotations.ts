// A diagnostic as the log line with which a pipeline pins it to a file.

import type { Diagnostic } from '../model/diagnostics.js';
import { plain } from './terminal.js';

export type Pipeline = 'github' | 'azure-pipelines';

export function annotationOf(diagnostic: Diagnostic, pipeline: Pipeline): string[] {
  return pipeline === 'github' ? [forGitHub(diagnostic)] : forAzurePipelines(diagnostic);
}

function forGitHub({ severity, code, message, remedy, file, line, column }: Diagnostic): string {
  const data = (text: string): string => plain(text).replaceAll('%', '%25');
  const property = (text: string): string => data(text).replaceAll(':', '%3A').replaceAll(',', '%2C');
  const properties = propertiesOf({ file, line, col: column, title: code }, property).join(',');
  const text = data(message) + (remedy ? `%0A${data(remedy)}` : '');
  return `::${severity === 'note' ? 'notice' : severity} ${properties}::${text}`;
}

/** Azure Pipelines knows only errors and warnings. */
function forAzurePipelines({ severity, code, message, remedy, file, line, column }: Diagnostic): string[] {
  if (severity === 'note') return [];
  const data = (text: string): string => plain(text).replaceAll('%', '%AZP25');
  const property = (text: string): string => data(text).replaceAll(';', '%3B').replaceAll(']', '%5D');
  const fields = { type: severity, sourcepath: file, linenumber: line, columnnumber: column, code };
  const text = data(remedy ? `${message} ${remedy}` : message);
  return [`##vso[task.logissue ${propertiesOf(fields, property).join(';')};]${text}`];
}

function propertiesOf(fields: Record<string, string | number | undefined>, encode: (text: string) => string): string[] {
  return Object.entries(fields).flatMap(([key, value]) => (value ? [`${key}=${encode(String(value))}`] : []));
}
