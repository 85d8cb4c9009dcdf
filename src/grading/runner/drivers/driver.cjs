// The main program for JavaScript and TypeScript solutions.
// Its arguments are the path of the solution's module and the memory limit in MiB.
// @ts-check
const fs = require("node:fs");
const nodeModule = require("node:module");
const { pathToFileURL } = require("node:url");
const { Worker, isMainThread, workerData } = require("node:worker_threads");

const INPUT_DESCRIPTOR = 3;
const OUTPUT_DESCRIPTOR = 4;
const STACK_MEBIBYTES = 256;

/** @typedef {(grid: number[][]) => unknown} Solve */

/**
 * A substitute for `@datastructures-js/queue`. Solutions use that package so often that grading
 * must not depend on its installation.
 */
class Queue {
  #head = 0;
  #items;
  /** @param {unknown[]} items */
  constructor(items = []) { this.#items = [...items]; }
  /** @param {unknown[]} items */
  static fromArray(items) { return new Queue(items); }
  /** @param {unknown} item */
  enqueue(item) { this.#items.push(item); return this; }
  /** @param {unknown} item */
  push(item) { return this.enqueue(item); }
  dequeue() { return this.isEmpty() ? null : this.#items[this.#head++]; }
  pop() { return this.dequeue(); }
  front() { return this.isEmpty() ? null : this.#items[this.#head]; }
  back() { return this.isEmpty() ? null : this.#items.at(-1); }
  size() { return this.#items.length - this.#head; }
  isEmpty() { return this.size() === 0; }
  toArray() { return this.#items.slice(this.#head); }
  clone() { return new Queue(this.toArray()); }
  clear() { this.#head = this.#items.length; }
}

/** @param {string} line */
function send(line) {
  fs.writeSync(OUTPUT_DESCRIPTOR, `${line}\n`);
}

/** @param {any} error */
function reportIfLibraryIsMissing(error) {
  const name = /^Cannot find (?:module|package) '(.+?)'/.exec(String(error?.message))?.[1];
  if (name !== undefined && String(error.code).endsWith("MODULE_NOT_FOUND")) {
    send(`missing-library ${name.startsWith("/") ? name.split("/").at(-1) : name}`);
  }
}

/**
 * Defines a global that is loaded when it is first read. The solution may assign its own value.
 * @param {string} name
 * @param {string} packageName
 * @param {boolean} isMember whether the global is a member of the package, or the package itself
 */
function defineLazyGlobal(name, packageName, isMember) {
  /** @param {unknown} value */
  const assign = (value) => Object.defineProperty(globalThis, name, { value, writable: true });
  const load = () => {
    try {
      const value = isMember ? require(packageName)[name] : require(packageName);
      assign(value);
      return value;
    } catch (error) {
      reportIfLibraryIsMissing(error);
      throw error;
    }
  };
  Object.defineProperty(globalThis, name, { configurable: true, get: load, set: assign });
}

/** Provides the globals that LeetCode provides, and discards the solution's output. */
function prepareGlobals() {
  Object.assign(globalThis, { Queue, require, module: { exports: {} }, exports: {} });
  defineLazyGlobal("_", "lodash", false);
  defineLazyGlobal("Deque", "@datastructures-js/deque", true);
  for (const name of ["PriorityQueue", "MinPriorityQueue", "MaxPriorityQueue"]) {
    defineLazyGlobal(name, "@datastructures-js/priority-queue", true);
  }
  // A worker buffers its output until its event loop runs. The loop does not run between grids, so
  // the output would accumulate in memory.
  for (const name of Object.keys(console).filter((key) => key !== "Console")) {
    Reflect.set(console, name, () => {});
  }
  process.stdout.write = process.stderr.write = () => true;
  // The student's own test code may call `process.exit`, or throw later in a callback. Neither may
  // stop the driver.
  process.exit = () => { throw new Error("the solution called process.exit"); };
  process.on("uncaughtException", () => {});
  process.on("unhandledRejection", () => {});
}

/** Lets `import` omit an extension and find global packages, as `require` can. */
function extendImportResolution() {
  nodeModule.registerHooks?.({
    resolve(specifier, context, resolveNext) {
      try {
        return resolveNext(specifier, context);
      } catch (error) {
        if (!context.conditions.includes("import") || context.parentURL === undefined) throw error;
        const path = nodeModule.createRequire(context.parentURL).resolve(specifier);
        return { url: pathToFileURL(path).href, shortCircuit: true };
      }
    },
  });
}

/**
 * Finds `hasValidPath` in `scope`, as a function or as a method of a class.
 * @param {any} scope an object whose members may include the function or the class `Solution`
 * @returns {Solve | undefined}
 */
function findFunction(scope) {
  if (typeof scope?.hasValidPath === "function") return (grid) => scope.hasValidPath(grid);
  if (typeof scope?.has_valid_path === "function") return scope.has_valid_path;
  if (typeof scope?.prototype?.hasValidPath === "function") {
    return (grid) => new scope().hasValidPath(grid);
  }
  return scope?.Solution ? findFunction(scope.Solution) : undefined;
}

/**
 * Imports the module at `path` and returns its `hasValidPath`. If that function is defined, an
 * error in top-level code is ignored, because such an error is usually in the student's own tests.
 * @param {string} path
 * @returns {Promise<Solve>}
 */
async function loadSolution(path) {
  let exported;
  let loadError;
  try {
    exported = await import(pathToFileURL(path).href);
  } catch (error) {
    reportIfLibraryIsMissing(error);
    loadError = error;
  }
  let definitions;
  try {
    definitions = Reflect.get(globalThis, "streetgridGetDefinitions")();
  } catch {
    // The module did not start, or it failed before a `const` or `class` was initialised.
  }
  const solve = findFunction(definitions) ?? findFunction(exported?.default) ?? findFunction(exported);
  if (solve === undefined) {
    throw loadError ?? new ReferenceError("the solution does not define function hasValidPath(grid)");
  }
  if (loadError === undefined) return solve;
  return (grid) => {
    try {
      return solve(grid);
    } catch (error) {
      // The declarations after the failed statement were never initialised.
      if (error instanceof ReferenceError || error instanceof TypeError) send("incomplete-load");
      throw error;
    }
  };
}

function* readLines() {
  const buffer = Buffer.alloc(1 << 16);
  let line = "";
  for (let length; (length = fs.readSync(INPUT_DESCRIPTOR, buffer)) > 0; ) {
    line += buffer.toString("latin1", 0, length);
    // The grader sends a line only after the previous one was answered.
    if (line.endsWith("\n")) {
      yield line.trimEnd();
      line = "";
    }
  }
}

/**
 * @param {Solve} solve
 * @param {number[][]} grid
 */
function computeReply(solve, grid) {
  try {
    const answer = solve(grid);
    // A non-boolean answer is converted by its truthiness. A string is reported as invalid output
    // instead, because "false" is truthy.
    return typeof answer === "string" ? `the string ${JSON.stringify(answer)}` : `${!!answer}`;
  } catch (error) {
    if (process.env.STREETGRID_CATCH_EXCEPTIONS !== undefined) return "exception";
    throw error;
  }
}

/**
 * Returns a line that locates the innermost stack frame in the submission, if there is one.
 * @param {any} error
 */
function formatLastFrame(error) {
  const location = /^ {4}at .*?\/(submission\/.+?:\d+):\d+\)?$/m.exec(String(error?.stack))?.[1];
  return location === undefined ? "" : `  at ${location}\n`;
}

/** @param {string} path */
async function answerGrids(path) {
  const exitThread = process.exit.bind(process);
  try {
    prepareGlobals();
    extendImportResolution();
    const solve = await loadSolution(path);
    send("ready");
    for (const line of readLines()) {
      send(computeReply(solve, line.split(" ").map((row) => Array.from(row, Number))));
    }
  } catch (error) {
    reportIfLibraryIsMissing(error);
    // The `stack` property of a syntax error begins with the source line that caused it.
    const description = error instanceof SyntaxError ? error.stack?.split("\n    at ")[0] : error;
    fs.writeSync(2, `${description}\n${formatLastFrame(error)}`);
  }
  exitThread(1);
}

if (isMainThread) {
  // The solution runs in a worker, because the main thread's stack and heap limits depend on the
  // host.
  const [path, memoryMebibytes] = process.argv.slice(2);
  const resourceLimits = {
    stackSizeMb: STACK_MEBIBYTES,
    maxOldGenerationSizeMb: Math.ceil(Number(memoryMebibytes) * 0.75),
  };
  new Worker(__filename, { workerData: path, resourceLimits }).on("exit", process.exit);
} else {
  answerGrids(workerData);
}
