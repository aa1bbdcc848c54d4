import assert from 'node:assert/strict';
import { test } from 'node:test';
import { applyDiscount, subtotal, total } from '../src/cart.js';

test('an empty cart costs nothing', () => {
  assert.equal(total([]), 0);
});

test('a small order pays for shipping', () => {
  assert.equal(total([{ price: 1200 }]), 1695);
});

test('the subtotal counts quantities', () => {
  assert.equal(subtotal([{ price: 1200, quantity: 3 }, { price: 250 }]), 3850);
});

test('a discount is a percentage, rounded to the cent', () => {
  assert.equal(applyDiscount(1999, 15), 1699);
});
