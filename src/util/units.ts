export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const KIB = 1024;
export const MIB = 1024 * KIB;

/** The last time that a date with a four-digit year can show. */
export const END_OF_TIME = Date.UTC(9999, 11, 31, 23, 59, 59);
