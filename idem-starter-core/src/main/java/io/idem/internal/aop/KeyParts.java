package io.idem.internal.aop;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.ConstructorReference;
import org.springframework.expression.spel.ast.Elvis;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.Ternary;
import org.springframework.util.ObjectUtils;

/** Finds a missing part anywhere in a key's expression. SpEL would give all orders without an id the key "order:null". */
record KeyParts(ExpressionState state) {

    /** Whether something that the node joins into a text or a list is null, blank or an empty {@code Optional}. */
    boolean lacksOne(SpelNode node) {
        SpelNode taken = branchTaken(node);
        if (taken instanceof CompoundExpression chain) {
            return lacksOneInChain(chain);
        }
        List<SpelNode> children = childrenOf(taken);
        boolean joins = taken instanceof OpPlus || taken instanceof InlineList;
        return (joins || taken instanceof ConstructorReference)
                && children.stream().anyMatch(part -> lacksOne(part) || (joins && isMissing(part)));
    }

    /** Each link works on the value of the one before it. */
    private boolean lacksOneInChain(CompoundExpression chain) {
        if (lacksOne(chain.getChild(0))) {
            return true;
        }
        TypedValue subject = chain.getChild(0).getTypedValue(state);
        for (int i = 1; i < chain.getChildCount() && subject.getValue() != null; i++) {
            SpelNode link = chain.getChild(i);
            if (link instanceof Projection && lacksOneInElements(link, subject)) {
                return true;
            }
            List<SpelNode> arguments = link instanceof MethodReference ? childrenOf(link) : List.of();
            if (arguments.stream().anyMatch(this::lacksOne)) {
                return true;
            }
            state.pushActiveContextObject(subject);
            try {
                subject = link.getTypedValue(state);
            } finally {
                state.popActiveContextObject();
            }
            if (printsNull(subject.getValue(), arguments)) {
                return true;
            }
        }
        return false;
    }

    private boolean lacksOneInElements(SpelNode projection, TypedValue subject) {
        Object elements = subject.getValue() instanceof Map<?, ?> map ? map.entrySet() : subject.getValue();
        Iterable<?> each = elements instanceof Iterable<?> iterable
                ? iterable
                : Arrays.asList(ObjectUtils.toObjectArray(elements));
        for (Object element : each) {
            state.pushActiveContextObject(new TypedValue(element));
            state.enterScope();
            try {
                if (lacksOne(projection.getChild(0))) {
                    return true;
                }
            } finally {
                state.exitScope();
                state.popActiveContextObject();
            }
        }
        return false;
    }

    /** A method may have a use for null, as {@code Objects.toString(x, "none")} has. {@code String.valueOf} has none. */
    private boolean printsNull(@Nullable Object result, List<SpelNode> arguments) {
        return result instanceof CharSequence text
                && text.toString().contains("null")
                && arguments.stream().anyMatch(argument -> argument.getValue(state) == null);
    }

    private boolean isMissing(SpelNode part) {
        Object value = ObjectUtils.unwrapOptional(part.getValue(state));
        return value == null
                || (!(branchTaken(part) instanceof Literal)
                        && ParameterExpression.textOf(value).isBlank());
    }

    private SpelNode branchTaken(SpelNode node) {
        if (node instanceof Ternary) {
            Object condition =
                    state.convertValue(node.getChild(0).getTypedValue(state), TypeDescriptor.valueOf(Boolean.class));
            return branchTaken(node.getChild(Boolean.TRUE.equals(condition) ? 1 : 2));
        }
        if (node instanceof Elvis) {
            Object first = node.getChild(0).getValue(state);
            return branchTaken(node.getChild(first == null || "".equals(first) ? 1 : 0));
        }
        return node;
    }

    private static List<SpelNode> childrenOf(SpelNode node) {
        return IntStream.range(0, node.getChildCount()).mapToObj(node::getChild).toList();
    }
}
