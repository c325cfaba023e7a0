// Usage: node server.js OPTIONS. The built library with the toy protocol, as a process that can be killed.
require("./toy-protocol")((name) => require(`../../build/${name}`));

require("../../build")
  .startEmulator(JSON.parse(process.argv[2]))
  .then(({ url }) => console.log(url));
