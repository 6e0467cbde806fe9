export type Locales = string | string[] | undefined;

/** Refuses a locale whose conventions are unknown here, rather than format it wrongly. */
export function checkLocale(locales: Locales, known: RegExp): void {
  const locale = (Array.isArray(locales) ? locales[0] : locales) ?? "default";
  if (locale !== "default" && !known.test(locale)) {
    throw new RangeError(`The locale ${locale} is not available; use en-US, or format the value yourself`);
  }
}
