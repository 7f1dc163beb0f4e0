package io.idem.internal.watch;

import io.idem.internal.effect.EffectFrame;
import io.idem.internal.reactive.Workers;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import reactor.util.context.Context;

/** Finds the guarded call whose work this thread does: a blocking call, or a reactive call that has scheduled work here. */
record ThreadsFrame(EffectFrame.Source calls, BeanFactory beans) {

    private static final boolean REACTOR = Proxies.isPresent("reactor.core.publisher.Mono");

    /** Returns null outside a guarded call. */
    @Nullable
    EffectFrame find() {
        EffectFrame frame = calls.top();
        return frame != null || !REACTOR ? frame : OnReactor.find(beans);
    }

    /** This is a class of its own, so that the outer class loads without Reactor. */
    private static final class OnReactor {
        static @Nullable EffectFrame find(BeanFactory beans) {
            return beans.getBean(Workers.class).trail.frameOf(Context.empty());
        }
    }
}
