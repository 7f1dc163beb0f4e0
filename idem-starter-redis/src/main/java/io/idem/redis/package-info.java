/** Records in Redis, alone or before the table. */
@org.jspecify.annotations.NullMarked
package io.idem.redis;
