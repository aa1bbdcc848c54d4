import { eventually } from '../files.js';

/** The box at the top of the window: the palette, input boxes and quick picks. */
export class QuickInput {
  constructor(page) {
    this.page = page;
    this.widget = page.locator('.quick-input-widget');
    this.input = this.widget.locator('.quick-input-box input');
    this.labels = this.widget.locator('.quick-input-list-row:first-child .label-name');
  }

  /** Opens the palette, replaces its text with `query`, and waits for entries. */
  async open(query) {
    // Something that is still starting can take the focus, which closes the box.
    await eventually(async () => {
      await this.page.keyboard.press('F1');
      try {
        await this.input.fill(query, { timeout: 3000 });
        await this.labels.first().waitFor({ timeout: 10_000 });
        return true;
      } catch (error) {
        if (error.name !== 'TimeoutError') throw error;
      }
    }, 'the palette opens');
  }

  /** Waits for the box whose title, prompt or placeholder has `text`, and returns the value in it. */
  async prompted(text) {
    const placeholder = this.widget.getByPlaceholder(text);
    const caption = this.widget.locator('.quick-input-title, .quick-input-message').filter({ hasText: text });
    await placeholder.or(caption).filter({ visible: true }).first().waitFor();
    return this.input.inputValue();
  }

  /** Waits for the box that asks `prompt`, and accepts `answer` or else the value that is there. */
  async answer(prompt, answer) {
    await this.prompted(prompt);
    if (answer !== undefined) await this.input.fill(answer);
    await this.input.press('Enter');
  }

  /** The labels of the entries in view. */
  async items() {
    return (await this.labels.filter({ visible: true }).allInnerTexts()).map((label) => label.trim());
  }

  async pick(label) {
    await this.labels.filter({ hasText: label }).first().click();
  }

  async cancel() {
    await this.page.keyboard.press('Escape');
    await this.widget.waitFor({ state: 'hidden' });
  }
}
