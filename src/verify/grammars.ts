/** The tree-sitter grammars that are shipped, and the files that each reads. */
export const GRAMMARS: Record<string, RegExp> = {
  typescript: /\.[cm]?ts$/,
  tsx: /\.(?:[cm]?js|[jt]sx)$/,
  python: /\.pyi?$/,
  rust: /\.rs$/,
  go: /\.go$/,
  java: /\.java$/,
  ruby: /\.rb$/,
  bash: /\.(?:ba)?sh$/,
};
