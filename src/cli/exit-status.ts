/** The keys are every status of a run or batch, and two more ways in which a command can end. */
export const EXIT_STATUS = {
  running: 0,
  waiting: 0,
  completed: 0,
  failed: 1,
  cancelled: 1,
  badUsage: 2,
  incomplete: 3,
  interrupted: 130,
};
