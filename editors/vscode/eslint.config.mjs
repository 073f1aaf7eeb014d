import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["**/dist"] },
  js.configs.recommended,
  typescript.configs.strict,
  // tsc knows the globals.
  { rules: { "no-undef": "off" } },
);
