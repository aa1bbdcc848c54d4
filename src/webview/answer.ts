import { useEffect, useState } from 'preact/hooks';

/** The latest answer to `load`, which is asked again when `key` changes. The old one stays up meanwhile. */
export function useAnswer<T>(load: () => Promise<T>, key: unknown): { value?: T; error?: string } {
  const [answer, setAnswer] = useState<{ value?: T; error?: string }>({});
  useEffect(() => {
    let current = true;
    load().then(
      (value) => current && setAnswer({ value }),
      (error: Error) => current && setAnswer({ error: error.message }),
    );
    return () => void (current = false);
  }, [key]);
  return answer;
}
