// The regorus cases that we knowingly do not pass. `ours` is what we give instead.

const POLICY = 'https://learn.microsoft.com/azure/governance/policy';
const RULE = `${POLICY}/concepts/definition-structure-policy-rule`;
const TEMPLATES = 'https://learn.microsoft.com/azure/azure-resource-manager/templates';

const within = (file, notes) => notes.split(/\s+/).map((note) => `${file}/${note}`);

export const EXCEPTIONS = [
  {
    why: `A rule may not call dateTimeAdd, dateTimeFromEpoch or dateTimeToEpoch: ${RULE}#policy-functions`,
    ours: /^error: .*cannot be used in a policy/,
    cases: within(
      'template_functions_datetime_ip',
      `dateTimeAdd_P1D dateTimeAdd_PT2H dateTimeAdd_negative_duration dateTimeAdd_complex_P1DT2H30M
      dateTimeFromEpoch_basic dateTimeFromEpoch_zero dateTimeToEpoch_basic dateTimeToEpoch_zero
      dateTimeToEpoch_roundtrip dateTimeToEpoch_with_dateTimeAdd`,
    ),
  },
  {
    why: `guid and uniqueString are not among the functions that a rule may not call: ${RULE}#policy-functions`,
    ours: /^none$/,
    cases: within('parse_errors', 'guid_compile_error uniquestring_compile_error'),
  },
  {
    why: `Ordering values of different types is an error: ${RULE}#conditions`,
    ours: /^error: .*Cannot compare a string with a number/,
    cases: within('type_coercion', 'coercion_string_number_greater coercion_string_number_less'),
  },
  {
    why: `The only wildcard of "like" is *: ${RULE}#conditions`,
    ours: /^none$/,
    cases: ['operators/like_question_mark'],
  },
  {
    why: `[*] selects nothing in a missing array, so the condition holds: ${POLICY}/how-to/author-policies-for-arrays`,
    ours: /^deny$/,
    cases: within('implicit_allof', 'allof_missing_array_is_false allof_doubly_nested_inner_missing'),
  },
  {
    why: `add takes integers: ${TEMPLATES}/template-functions-numeric#add`,
    ours: /^error: .*expected an integer/,
    cases: ['expressions/expr_unary_minus_float'],
  },
  {
    why: `An expression writes true as the call true(): ${TEMPLATES}/template-functions-logical#true`,
    ours: /^refused$/,
    cases: ['template_functions/fn_string_from_bool'],
  },
  {
    why: 'Specific to regorus: the resource has its tags inside "properties", where Resource Manager does not put them.',
    ours: /^(none|modify)$/,
    cases: [
      'e2e_azupdate_scheduled_patching/dine_linux_vm_canonical_ubuntu',
      'e2e_tags_inherit_modify/pass_tag_matches',
    ],
  },
  {
    why: "Specific to regorus: the related resource is keyed by alias, in that project's internal form.",
    ours: /^auditifnotexists$/,
    cases: ['e2e_activitylog_capture_all_regions/compliant_all_regions_present'],
  },
];
