// Runs cell.py under Pyodide, in the folder given, and prints its `result` as a last line of JSON.
import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/packages/site-packages", "site-packages");
pyodide.mountNodeFS("/work", process.argv[2]);
pyodide.globals.set("source", readFileSync("cell.py", "utf8"));
try {
  const result = pyodide.runPython(`
import json, linecache, os, sys
sys.path.append("/packages/site-packages")
os.chdir("/work")
linecache.cache["<cell>"] = len(source), None, source.splitlines(True), "<cell>"
exec(compile(source, "<cell>", "exec"))
json.dumps(result)
`);
  console.log(`\n${result}`);
} catch (error) {
  console.error(error.message); // node itself would print a line of minified source
  process.exitCode = 1;
}
