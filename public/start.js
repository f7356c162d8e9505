import load, { hydrate } from "./console.js";

await load({ module_or_path: new URL("console_bg.wasm", import.meta.url) });
hydrate();
