// For `node --require`. server-everything and the conformance suite listen on every interface, and
// have no option against it.
const dns = require("node:dns");
const { Server } = require("node:net");

const { lookup } = dns;
const { listen } = Server.prototype;

Server.prototype.listen = function (port, ...rest) {
  // Node looks a host up in the background, but callers that named none expect a port at once.
  dns.lookup = (address, _options, found) => found(null, [{ address, family: 4 }]);
  try {
    return listen.call(this, port, "127.0.0.1", ...rest.filter((it) => typeof it === "function"));
  } finally {
    dns.lookup = lookup;
  }
};
