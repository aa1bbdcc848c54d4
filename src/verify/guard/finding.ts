/** What is wrong with one file. `what` completes a sentence that starts with the file's name. */
export interface Finding {
  what: string;
  line?: number;
}
