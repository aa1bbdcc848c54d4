import { chromium } from 'playwright-core';
import { browserPath } from './install.js';

/** A headless browser context that reaches loopback only. Its pages share one cache, so only the first is slow. */
export async function launchBrowser() {
  const browser = await chromium.launch({
    executablePath: await browserPath(),
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-quic',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
  const context = await browser.newContext({
    viewport: { width: 1400, height: 850 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  context.setDefaultTimeout(60_000);
  return { context, close: () => browser.close() };
}
