import { memoize } from '../../src/model/collections.js';
import { readBuiltInFolder } from '../../src/project/built-in-folder.js';

const folders = new Map();

/** The built-ins of a folder, if one is given. Parsing thousands takes a while, so each folder is read once. */
export const builtInsIn = (folder) => folder && memoize(folders, folder, () => readBuiltInFolder(folder, 'AzureCloud'));
