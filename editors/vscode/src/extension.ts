import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { commands, type ExtensionContext, type OutputChannel, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

const LANGUAGES = ["cuda-cpp", "cpp", "c", "python"];

let client: LanguageClient | undefined;
/** Restarts take turns, so that no two servers run at once. */
let turn: Promise<void> = Promise.resolve();

export function activate(context: ExtensionContext): Promise<void> {
  const log = window.createOutputChannel("cuda-lint");
  const restart = (): Promise<void> => (turn = turn.then(stop).then(() => start(log)));
  context.subscriptions.push(
    log,
    commands.registerCommand("cuda-lint.restart", restart),
    workspace.onDidGrantWorkspaceTrust(restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("cuda-lint") && restart()),
  );
  return restart();
}

export function deactivate(): Promise<void> {
  return turn.then(stop);
}

async function start(log: OutputChannel): Promise<void> {
  const settings = workspace.getConfiguration("cuda-lint");
  // Windows looks for a program in the working folder first.
  const cwd = (workspace.isTrusted ? workspace.workspaceFolders?.[0]?.uri.fsPath : undefined) ?? homedir();
  const path = settings.get<string>("path") || "cuda-lint";
  const command = basename(path) === path ? path : resolve(cwd, path.replace(/^~(?=[/\\])/, homedir));
  client = new LanguageClient(
    "cuda-lint",
    { command, args: ["server", ...settings.get<string[]>("args", [])], options: { cwd } },
    { documentSelector: LANGUAGES.map((language) => ({ scheme: "file", language })), outputChannel: log },
  );
  try {
    await client.start();
  } catch {
    void window.showErrorMessage("cuda-lint could not be started. Install it, or set cuda-lint.path.");
  }
}

async function stop(): Promise<void> {
  // One that never started, or has died, refuses to stop.
  await client?.stop().catch(() => undefined);
  client = undefined;
}
