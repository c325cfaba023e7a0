// Imported before the library, which reads the list of protocols as it loads.
import addToyProtocol from "./toy-protocol";

addToyProtocol((name: string) => jest.requireActual(`../../src/${name}`));
