import js from "@eslint/js";
import ts from "typescript-eslint";

export default ts.config(
  { ignores: ["static/dist", ".venv", ".navstudy", "build", "dist"] },
  js.configs.recommended,
  { files: ["**/*.mjs"], languageOptions: { globals: { URL: "readonly" } } },
  {
    files: ["static/src/**/*.ts"],
    extends: ts.configs.recommendedTypeChecked,
    languageOptions: { parserOptions: { projectService: true } },
  },
);
