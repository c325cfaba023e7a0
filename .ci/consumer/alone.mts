// Only compiled, never run. Nothing but the package can bring in Node's types here.
import { startEmulator } from "queuestone";

export const { url } = await startEmulator();
