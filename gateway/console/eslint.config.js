import typescript from "typescript-eslint";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default typescript.config(
  { ignores: ["dist"] },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "no-restricted-properties": [
        "error",
        ...markupSinks.map((property) => ({ property, message: "Names and values must be rendered as text." })),
      ],
    },
  },
);
