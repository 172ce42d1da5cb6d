// Keeps a display up to date without a queue of requests behind every keystroke.

/** Runs `refresh` one at a time. Calls that arrive meanwhile lead to one further run. */
export function coalesced(refresh: () => Promise<void>): () => void {
  let isRunning = false;
  let isWanted = false;
  const run = async (): Promise<void> => {
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await refresh();
      }
    } finally {
      isRunning = false;
    }
  };
  return () => {
    isWanted = true;
    if (!isRunning) {
      void run();
    }
  };
}
