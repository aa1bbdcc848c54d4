import { createMaskingStream } from '../../logs/mask.ts';
import { type ProcessOptions, type ProcessResult, runProcess } from '../../process/run.ts';
import type { Workplace } from './tool.ts';

/** Runs a process, and gives its output with secrets masked and the middle cut out if it is too long. */
export async function capture(
  options: ProcessOptions,
  { signal, maxOutput }: Workplace,
): Promise<ProcessResult & { output: string }> {
  const masking = createMaskingStream();
  const output = cappedText(maxOutput);
  const result = await runProcess({
    ...options,
    signal,
    onOutput: (chunk) => output.add(masking.push(chunk)),
  });
  output.add(masking.end());
  return { ...result, output: output.text() };
}

/** Keeps the start and the end of any amount of text. */
export function cappedText(max: number): { add(text: string): void; text(): string } {
  const half = Math.floor(max / 2);
  let [head, tail, total] = ['', '', 0];
  return {
    add(text) {
      const room = half - head.length;
      total += text.length;
      head += text.slice(0, room);
      tail = (tail + text.slice(room)).slice(-half);
    },
    text() {
      const cut = total - head.length - tail.length;
      // Through bytes, so that no half of a surrogate pair reaches a provider.
      return Buffer.from(cut > 0 ? `${head}\n[${cut} characters cut]\n${tail}` : head + tail).toString();
    },
  };
}
