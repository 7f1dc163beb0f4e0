/** Drives a call, on one thread or along a reactive chain: gathers its facts, asks the rules, and writes what they decide. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.engine;
