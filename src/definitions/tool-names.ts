/** The tool that Claude calls to submit the answer of a job with an `output` schema. */
export const SUBMIT_RESULT = 'submit_result';
/** The tool that Claude calls to run a cell in local execution. */
export const RUN_PYTHON = 'run_python';
export const CODE_EXECUTION = 'code_execution';

const SCRIPT_GLOBALS = ['job_input', 'as_of', 'asyncio', 'json', 'print'];
export const RESERVED_NAMES = [SUBMIT_RESULT, RUN_PYTHON, CODE_EXECUTION, ...SCRIPT_GLOBALS];

export const PYTHON_KEYWORDS =
  `False None True and as assert async await break class continue def del elif else except finally for from global
   if import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/);
