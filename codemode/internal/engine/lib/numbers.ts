// Numbers as en-US writes them.

import { checkLocale, type Locales } from "./locale";

interface Options {
  style?: string;
  currency?: string;
  currencyDisplay?: string;
  notation?: string;
  compactDisplay?: string;
  signDisplay?: string;
  useGrouping?: boolean;
  minimumIntegerDigits?: number;
  minimumFractionDigits?: number;
  maximumFractionDigits?: number;
  minimumSignificantDigits?: number;
  maximumSignificantDigits?: number;
}

/** 0.digits times ten to the point. Rounding works on these digits, so 1.005 rounds up as it reads. */
interface Decimal {
  digits: string;
  point: number;
}

const symbols: Record<string, string> = {
  USD: "$",
  EUR: "€",
  GBP: "£",
  JPY: "¥",
  INR: "₹",
  KRW: "₩",
  CNY: "CN¥",
  CAD: "CA$",
  AUD: "A$",
  BRL: "R$",
};
const shortScales = ["", "K", "M", "B", "T"];
const longScales = ["", " thousand", " million", " billion", " trillion"];

function decimalOf(n: number | bigint): Decimal {
  const [mantissa, exponent = "0"] = `${n}`.replace(/^-/, "").split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  const digits = (whole + fraction).replace(/^0+/, "");
  return { digits, point: digits ? digits.length - fraction.length + Number(exponent) : 0 };
}

/** Keeps the first digits, rounding half away from zero. */
function rounded({ digits, point }: Decimal, keep: number): Decimal {
  if (keep >= digits.length) return { digits, point };
  const kept = digits.slice(0, Math.max(keep, 0));
  if (keep < 0 || digits[keep] < "5") return { digits: kept, point: kept ? point : 0 };
  const raised = `${BigInt(kept || "0") + 1n}`;
  return { digits: raised, point: point + raised.length - kept.length };
}

export class NumberFormat {
  readonly #options: Options;
  readonly #minFraction: number;
  readonly #maxFraction: number;

  constructor(locales?: Locales, options: Options = {}) {
    checkLocale(locales, /^en(-(US|GB|CA|AU))?$/i);
    const { style = "decimal", notation = "standard", currency } = options;
    if (!["decimal", "percent", "currency"].includes(style) || !["standard", "compact"].includes(notation)) {
      throw new RangeError(`The number style ${style} in ${notation} notation is not available`);
    }
    if (style === "currency" && !currency) throw new TypeError("Currency code is required with currency style.");
    const cents = style === "currency" && notation === "standard" && currency !== "JPY" && currency !== "KRW" ? 2 : 0;
    const { minimumFractionDigits: least, maximumFractionDigits: most } = options;
    this.#minFraction = least ?? Math.min(cents, most ?? cents);
    this.#maxFraction = most ?? Math.max(this.#minFraction, style === "decimal" ? 3 : cents);
    if (this.#minFraction > this.#maxFraction) throw new RangeError("maximumFractionDigits value is out of range.");
    this.#options = options;
  }

  /** Bound, so that it can be passed to map. */
  get format(): (value: unknown) => string {
    return (value) => this.#format(typeof value === "bigint" ? value : Number(value));
  }

  resolvedOptions(): Options & { locale: string } {
    const digits = { minimumFractionDigits: this.#minFraction, maximumFractionDigits: this.#maxFraction };
    return { locale: "en-US", style: "decimal", ...this.#options, ...digits };
  }

  #format(n: number | bigint): string {
    const { style, currency = "", currencyDisplay, signDisplay } = this.#options;
    let text = Number.isNaN(n) ? "NaN" : "∞";
    if (typeof n === "bigint" || Number.isFinite(n)) text = this.#magnitude(decimalOf(n));
    const zero = !/[1-9∞]/.test(text);
    if (style === "percent") text += "%";
    if (style === "currency") {
      const code = currency.toUpperCase();
      text = ((currencyDisplay !== "code" && symbols[code]) || `${code}\u00a0`) + text;
    }
    if (signDisplay === "never" || (zero && (signDisplay === "exceptZero" || signDisplay === "negative"))) return text;
    if (n < 0 || Object.is(n, -0)) return `-${text}`;
    return signDisplay === "always" || signDisplay === "exceptZero" ? `+${text}` : text;
  }

  #magnitude({ digits, point }: Decimal): string {
    const { style, notation, compactDisplay } = this.#options;
    if (style === "percent" && digits) point += 2;
    if (notation !== "compact") return this.#written(this.#rounded({ digits, point }));
    const scaled = (scale: number) => this.#rounded({ digits, point: point - 3 * scale });
    let scale = Math.max(0, Math.min(Math.floor((point - 1) / 3), 4));
    if (scale < 4 && scaled(scale).point > 3) scale++; // 999,999 is 1M
    return this.#written(scaled(scale)) + (compactDisplay === "long" ? longScales : shortScales)[scale];
  }

  #rounded(n: Decimal): Decimal {
    const o = this.#options;
    if (o.minimumSignificantDigits || o.maximumSignificantDigits) return rounded(n, o.maximumSignificantDigits ?? 21);
    const briefly = o.notation === "compact" && (o.minimumFractionDigits ?? o.maximumFractionDigits) === undefined;
    return rounded(n, briefly ? Math.max(n.point, 2) : n.point + this.#maxFraction);
  }

  #written({ digits, point }: Decimal): string {
    const { useGrouping = true, minimumIntegerDigits = 1, minimumSignificantDigits, notation } = this.#options;
    const split = Math.max(point, 0);
    const least = minimumSignificantDigits ? minimumSignificantDigits - (digits ? point : 1) : this.#minFraction;
    const fraction = ("0".repeat(split - point) + digits.slice(split)).replace(/0+$/, "").padEnd(least, "0");
    let whole = digits.slice(0, split).padEnd(split, "0").padStart(minimumIntegerDigits, "0");
    if (useGrouping && (notation !== "compact" || whole.length > 4)) whole = whole.replace(/\B(?=(?:\d{3})+$)/g, ",");
    return fraction ? `${whole}.${fraction}` : whole;
  }
}

/** For the prototypes of Number and BigInt. */
export const methods = {
  toLocaleString(this: number | bigint, locales?: Locales, options?: Options): string {
    return new NumberFormat(locales, options).format(this.valueOf());
  },
};
