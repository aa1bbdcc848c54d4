/** For each kind of step: the tools that the CLIs offer for it, and each one's input. A string is free-form input. */
const TOOLS = {
  shell: {
    Bash: (command) => ({ command }),
    exec_command: (cmd) => ({ cmd, yield_time_ms: 30000 }),
    exec: (cmd) => codexScript('exec_command', { cmd, yield_time_ms: 30000 }),
    run_shell_command: (command) => ({ command }),
    bash: (command) => ({ command, description: 'Run a command' }),
  },
  write: {
    Write: ({ path, content }) => ({ file_path: path, content }),
    write_file: ({ path, content }) => ({ file_path: path, content }),
    write: ({ path, content }) => ({ filePath: path, content }),
    create: ({ path, content }) => ({ path, file_text: content }),
    apply_patch: patch,
    exec: (file) => codexScript('apply_patch', patch(file)),
    exec_command: (file) => ({ cmd: `apply_patch <<'PATCH'\n${patch(file)}\nPATCH` }),
  },
  read: {
    Read: (path) => ({ file_path: path }),
    read_file: (path) => ({ file_path: path }),
    read: (path) => ({ filePath: path }),
    view: (path) => ({ path }),
    exec_command: (path) => ({ cmd: `cat '${path}'` }),
    exec: (path) => codexScript('exec_command', { cmd: `cat '${path}'` }),
  },
};

/** The names of the tools in a request, in any dialect. */
export function offeredTools(body) {
  const inline = Array.isArray(body.input) ? body.input.flatMap((item) => item.tools ?? []) : [];
  return [...(body.tools ?? []), ...inline]
    .flatMap((tool) => tool.functionDeclarations ?? tool.tools ?? [tool])
    .map((tool) => tool.name ?? tool.function?.name ?? tool.type);
}

/** Turns a step into `{ text, call: { name, input } }` for the CLI that offered these tools. */
export function replyFor(step, offered) {
  const kind = Object.keys(TOOLS).find((candidate) => candidate in step);
  if (!kind) return { text: step.text, call: step.tool };
  const name = Object.keys(TOOLS[kind]).find((candidate) => offered.includes(candidate));
  if (!name) return { text: `No ${kind} tool was offered.` };
  return { text: step.text, call: { name, input: TOOLS[kind][name](step[kind]) } };
}

function patch({ path, content }) {
  const added = content.replace(/\n$/, '').replace(/^/gm, '+');
  return `*** Begin Patch\n*** Add File: ${path}\n${added}\n*** End Patch`;
}

/** Codex offers its current models one tool, which takes JavaScript that calls the others. */
function codexScript(tool, input) {
  return `// @exec: {"yield_time_ms": 30000}\ntext(await tools.${tool}(${JSON.stringify(input)}));`;
}
