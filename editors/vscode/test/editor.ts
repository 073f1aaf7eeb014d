// Installs the packaged extension in code-server, and works in it through Chromium.
// Needs code-server, chromium and cuda-lint on the PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { on, once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { chromium, type Page } from "playwright-core";

const FAULTY = `void run(const float* h) {
  float* d;
  cudaMalloc(&d, 10 * sizeof(float));
  cudaMemcpy(&d, h, 10 * sizeof(float), cudaMemcpyHostToDevice);
  cudaFree(d);
}
`;
const PATIENCE_MS = 60_000;

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

function which(program: string): string {
  return execFileSync("which", [program]).toString().trim();
}

async function work(page: Page, project: string): Promise<void> {
  const squiggle = page.locator(".squiggly-error");
  await page.getByRole("treeitem", { name: "a.cu" }).dblclick();
  await squiggle.waitFor();

  write(join(project, "cuda-lint.toml"), "ignore = ['all']");
  await squiggle.waitFor({ state: "detached" });
  write(join(project, "cuda-lint.toml"), "");
  await squiggle.waitFor();

  await page.locator(".view-line", { hasText: "&d, h" }).getByText("&").first().hover();
  await page.locator(".monaco-hover h1", { hasText: "pointer-address-as-buffer" }).waitFor();

  for (const key of ["Escape", "Control+Home", "ArrowDown", "ArrowDown", "ArrowDown", "Control+."]) {
    await page.keyboard.press(key);
  }
  await page.locator(".action-widget", { hasText: "Ignore pointer-address-as-buffer here" }).waitFor();
  await page.keyboard.press("Enter");
  await squiggle.waitFor({ state: "detached" });
  await page.keyboard.press("Control+s");
  await page.locator(".tab.dirty").waitFor({ state: "detached" });
  assert.equal(readFileSync(join(project, "a.cu"), "utf8"), FAULTY.replace("&d, h", "d, h"));
}

void test("a finding is shown, follows the config, is explained and is fixed", async (context) => {
  const home = mkdtempSync(join(tmpdir(), "cuda-lint-"));
  const project = join(home, "project");
  write(join(project, "a.cu"), FAULTY);
  write(join(project, "cuda-lint.toml"), "");
  const settings = {
    // The editor takes its PATH from a login shell.
    "cuda-lint.path": which("cuda-lint"),
    "chat.disableAIFeatures": true,
    "extensions.autoCheckUpdates": false,
    "files.autoSave": "off",
    "workbench.startupEditor": "none",
  };
  write(join(home, "data/Machine/settings.json"), JSON.stringify(settings));

  const state = ["--config", join(home, "config.yaml"), "--user-data-dir", join(home, "data")];
  const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };
  execFileSync("code-server", [...state, "--install-extension", "cuda-lint.vsix"], { env });
  const flags = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
  const server = spawn("code-server", [...state, ...flags, "--disable-workspace-trust", project], { env, detached: true });
  context.after(async () => {
    process.kill(-(server.pid ?? assert.fail("code-server did not start")));
    await once(server, "exit");
    rmSync(home, { recursive: true, maxRetries: 10 });
  });
  let address: string | undefined;
  for await (const [said] of on(server.stdout, "data", { signal: AbortSignal.timeout(PATIENCE_MS) })) {
    address = /http:\/\/127\.0\.0\.1:\d+/.exec(String(said))?.[0];
    if (address) break;
  }

  const browser = await chromium.launch({ executablePath: which("chromium") });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    await page.route((url) => url.hostname !== "127.0.0.1", (route) => route.abort());
    await page.goto(address ?? assert.fail("code-server gave no address"));
    await work(page, project);
  } finally {
    await browser.close();
  }
});
