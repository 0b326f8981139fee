// node peer.cjs scratch|turbowarp FILE VARIABLE, in a folder that has the packages.
// Prints [milliseconds, what the variable or list then holds]. The time runs from the green flag until the project
// first speaks or asks, or has nothing left to do.
const { readFileSync } = require("node:fs");

/** @type {(name: string) => any} */
const load = require("node:module").createRequire(`${process.cwd()}/`);

/** @type {(peer: string) => {VM: any, Storage: any}} */
function classesOf(peer) {
    if (peer === "scratch") {
        const storage = load("scratch-storage");
        return { VM: load("scratch-vm"), Storage: storage.ScratchStorage ?? storage };
    }
    // TurboWarp comes only as a bundle for browsers.
    const dom = load("jsdom");
    const page = new dom.JSDOM("", { virtualConsole: new dom.VirtualConsole() }).window;
    const borrowed = "window document navigator location DOMParser XMLSerializer Image HTMLElement".split(" ");
    for (const [name, value] of [["self", globalThis], ...borrowed.map((name) => [name, page[name]])]) {
        Object.defineProperty(globalThis, name, { value, configurable: true });
    }
    return load("./package/dist/scaffolding-min.js").Packages;
}

/** @type {(peer: string, file: string, name: string) => Promise<[number, string]>} */
async function measure(peer, file, name) {
    const { VM, Storage } = classesOf(peer);
    const vm = new VM();
    vm.attachStorage(new Storage());
    await vm.loadProject(readFileSync(file));
    vm.setTurboMode(true);
    const { runtime } = vm;
    runtime.currentStepTime = 1000 / 30;
    /** @type {{name: string, value: unknown}[]} */
    const variables = runtime.targets.flatMap((/** @type {any} */ target) => Object.values(target.variables));
    const watched = variables.find((variable) => variable.name === name);
    if (!watched) throw new Error(`the project has no ${name}`);
    if (Array.isArray(watched.value)) watched.value = [];

    /** @type {[number, string] | undefined} */
    let result;
    const began = performance.now();
    const finish = () => (result ??= [performance.now() - began, [watched.value].flat().join(" ")]);
    runtime.on("SAY", (/** @type {unknown[]} */ ...speech) => speech[2] !== "" && finish());
    runtime.on("QUESTION", (/** @type {unknown} */ question) => question !== null && finish());
    vm.greenFlag();
    while (!result && runtime.threads.some((/** @type {any} */ thread) => !thread.updateMonitor)) {
        runtime._step();
        await new Promise((resume) => globalThis.setImmediate(resume));
    }
    return finish();
}

measure(process.argv[2], process.argv[3], process.argv[4]).then((result) => {
    console.log(JSON.stringify(result));
    process.exit(0);
});
