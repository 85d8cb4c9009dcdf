// For the JavaScript driver, which is CommonJS. The packages are the Node example's.
const rules = { "@typescript-eslint/no-require-imports": "off" };
module.exports = [...require("typescript-eslint").configs.recommended, { rules }];
