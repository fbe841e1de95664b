/** The tool through which a job with an `output` schema hands in its answer. */
export const SUBMIT_RESULT = 'submit_result';

/** The tool through which Claude runs a cell in local execution. */
export const RUN_PYTHON = 'run_python';

export const CODE_EXECUTION = 'code_execution';
