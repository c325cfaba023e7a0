export { exportTo } from "./export";
export { importFrom } from "./import";
