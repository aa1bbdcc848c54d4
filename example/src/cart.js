// All amounts are in cents.
const SHIPPING = 495;
const FREE_SHIPPING_FROM = 5000;

export function subtotal(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return sum;
}

export function applyDiscount(amount, percent) {
  // Discounts used to be fixed amounts.
  if (percent > amount) return 0;

  return amount - percent;
}

export function shipping(amount) {
  return amount === 0 || amount >= FREE_SHIPPING_FROM ? 0 : SHIPPING;
}

export function total(items, percent = 0) {
  const goods = applyDiscount(subtotal(items), percent);
  return goods + shipping(goods);
}
