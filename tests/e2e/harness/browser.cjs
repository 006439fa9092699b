// Lends a Playwright page to browser.py. Each line of input is [method, arguments], and gets one
// line of output.
const { chromium } = require("playwright-core");
const readline = require("node:readline");

async function main(executablePath) {
  const browser = await chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  let page, seen;
  const own = {
    async open(options) {
      await page?.close();
      page = await browser.newPage(options);
      page.setDefaultTimeout(60_000);
      seen = { errors: [], urls: [] };
      page.on("pageerror", (error) => seen.errors.push(error.message));
      page.on("console", (message) => {
        if (message.type() === "error") seen.errors.push(message.text());
      });
      page.on("request", (request) => seen.urls.push(request.url()));
    },
    seen: () => seen,
    texts: (selector) => page.locator(selector).allInnerTexts(),
    key: (key) => page.keyboard.press(key),
    fakeClock: () => page.clock.install(),
    runClock: (ms) => page.clock.runFor(ms),
  };

  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [method, args] = JSON.parse(line);
    try {
      const result = await (method in own ? own : page)[method](...args);
      const isData = typeof result !== "object" || [Array, Object].includes(result?.constructor);
      console.log(JSON.stringify({ result: isData ? result : null }));
    } catch (error) {
      console.log(JSON.stringify({ error: error.message }));
    }
  }
  await browser.close();
}

main(process.argv[2]);
