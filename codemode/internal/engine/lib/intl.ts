import { DateTimeFormat } from "./dates";
import { type Collation, comparer } from "./host";
import type { Locales } from "./locale";
import { NumberFormat } from "./numbers";

class Collator {
  readonly compare: (a: string, b: string) => number;

  constructor(locales?: Locales, options?: Collation) {
    this.compare = comparer(locales, options);
  }
}

/** Intl's constructors also work without `new`. */
function callable<T extends new () => object>(kind: T): T {
  return new Proxy(kind, { apply: (_, __, args) => Reflect.construct(kind, args) });
}

/** The rest of Intl. goja's own error for a missing member would not say which it was. */
const missing = [
  "DisplayNames",
  "DurationFormat",
  "ListFormat",
  "Locale",
  "PluralRules",
  "RelativeTimeFormat",
  "Segmenter",
  "getCanonicalLocales",
  "supportedValuesOf",
];

function refuse(name: string): never {
  throw new TypeError(`Intl.${name} is not available; Intl has only Collator, DateTimeFormat and NumberFormat`);
}

// biome-ignore lint/suspicious/noShadowRestrictedNames: this is that global
export const Intl = {
  Collator: callable(Collator),
  DateTimeFormat: callable(DateTimeFormat),
  NumberFormat: callable(NumberFormat),
};

// They are inherited, so that listing Intl's members does not run into them.
Object.setPrototypeOf(
  Intl,
  new Proxy(
    {},
    {
      get: (rest, name) =>
        typeof name === "string" && missing.includes(name) ? refuse(name) : Reflect.get(rest, name),
    },
  ),
);
