/** What guarded requests and their stored responses are, whichever web stack serves them. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.http;
