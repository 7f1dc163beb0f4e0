/** Contract tests for stores. A test class implements {@link io.idem.test.StoreContract}, and one more for each capability. */
@NullMarked
package io.idem.test;

import org.jspecify.annotations.NullMarked;
