// E2B's own client does with the server all that dsh does. The two URLs are the only ones it has.
import assert from "node:assert/strict";
import { AuthenticationError, CommandExitError, FileNotFoundError, Sandbox, SandboxNotFoundError } from "e2b";

const route = { apiUrl: process.env.E2B_API_URL, sandboxUrl: process.env.E2B_SANDBOX_URL, retries: 0 };
for (const url of [route.apiUrl, route.sandboxUrl]) assert.equal(new URL(url).hostname, "127.0.0.1");

await assert.rejects(Sandbox.create({ ...route, apiKey: "e2b_0000" }), AuthenticationError);
await assert.rejects(Sandbox.create("absent", route), /404/);
const box = await Sandbox.create("base", { ...route, envs: { MINE: "a b" }, allowInternetAccess: false });
await box.setTimeout(120_000);
assert.equal(await box.isRunning(), true);

const ran = await box.commands.run('echo "$MINE $USER"; echo aside >&2', { user: "dev" });
assert.deepEqual([ran.stdout, ran.stderr, ran.exitCode], ["a b dev\n", "aside\n", 0]);
await assert.rejects(box.commands.run("exit 3"), (e) => e instanceof CommandExitError && e.exitCode === 3);

// A process outlives the stream that started it.
const cat = await box.commands.run("cat", { background: true, stdin: true });
await cat.disconnect();
const again = await box.commands.connect(cat.pid);
await box.commands.sendStdin(cat.pid, "héllo");
await box.commands.closeStdin(cat.pid);
assert.equal((await again.wait()).stdout, "héllo");
assert.equal(await box.commands.kill(cat.pid), false);

const sleeper = await box.commands.run("sleep 100", { background: true });
assert.equal(await sleeper.kill(), true);
await assert.rejects(sleeper.wait(), CommandExitError);

let shown = "";
const terminal = await box.pty.create({ rows: 31, cols: 101, onData: (data) => (shown += Buffer.from(data)) });
await box.pty.sendInput(terminal.pid, Buffer.from("stty size; exit\r"));
await terminal.wait();
assert.match(shown, /31 101\r\n/);

await box.files.write("a b/it's &+%.txt", "text");
assert.equal(await box.files.read("a b/it's &+%.txt"), "text");
assert.equal((await box.commands.run("cat */*")).stdout, "text");
await assert.rejects(box.files.read("absent"), FileNotFoundError);

assert.equal(await box.kill(), true);
assert.equal(await box.kill(), false);
assert.equal(await box.isRunning(), false);
await assert.rejects(box.setTimeout(1000), SandboxNotFoundError);
console.log("done");
