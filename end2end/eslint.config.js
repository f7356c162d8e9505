import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(js.configs.recommended, typescript.configs.recommended, {
  files: ["**/*.ts"],
  languageOptions: { parserOptions: { projectService: true } },
  // An assertion that is not awaited cannot fail its test.
  rules: { "@typescript-eslint/no-floating-promises": "error" },
});
