// idem's browser helper. Loading it guards every <form data-idem="operation">, and stops the rest of a double click
// from landing on the next page. action() guards fetch.

const KEY_FIELD = '_idem_key';
const LONGEST_PAUSE = 60_000;
const LONGEST_TIMER = 2 ** 31 - 1;

/** Refusals that say that a request with this key has started. */
const STARTED = new Set(['in-flight', 'outcome-unknown', 'result-not-kept', 'caller-changed', 'key-reused']);

const DEFAULTS = { attempts: 6, timeout: 30_000, fetch: request => fetch(request) };

/**
 * Returns a fetch function for one user action. All its calls and their retries carry one key, so the action takes
 * effect once. Make a new one when the user starts a new action.
 *
 * @param {object} [options]
 * @param {string} [options.token] the name of a TOKEN operation; without it, the key is random
 * @param {number} [options.attempts] how often one call is sent at most
 * @param {number} [options.timeout] milliseconds after which an attempt counts as lost
 * @param {(request: Request) => Promise<Response>} [options.fetch] sends one attempt
 * @returns {(input: RequestInfo | URL, init?: RequestInit) => Promise<Response>}
 */
export function action({
    token: operation,
    attempts = DEFAULTS.attempts,
    timeout = DEFAULTS.timeout,
    fetch = DEFAULTS.fetch,
} = {}) {
    const options = { attempts, timeout, fetch };
    let key = operation ? undefined : randomKey();
    let mayHaveRun = false;
    let previous = Promise.resolve();

    async function sendWithKey(request) {
        key ??= (await fetchToken(operation, options, { signal: request.signal })).token;
        request.headers.set(meta('idem-header') ?? 'Idempotency-Key', key);
        return sendWithRetries(request, options, outcome => {
            mayHaveRun ||= !didNothing(outcome);
        });
    }

    async function send(request) {
        const { response, code } = await sendWithKey(request);
        // A new token is a new action to the server. That is safe only if the old one is known to have done nothing.
        if (operation && code === 'token-invalid' && !mayHaveRun) {
            key = undefined;
            return (await sendWithKey(request)).response;
        }
        return response;
    }

    return async (input, init) => {
        const request = withCsrf(new Request(input, input instanceof Request ? init : { method: 'POST', ...init }));
        // One call at a time, so that no attempt is under way while another swaps the token.
        const answer = previous.then(() => send(request));
        previous = answer.catch(() => {});
        return answer;
    };
}

async function sendWithRetries(request, options, observe = () => {}) {
    for (let attempt = 1; ; attempt++) {
        request.signal.throwIfAborted();
        const outcome = await sendOnce(request, options);
        observe(outcome);
        const pause = Math.max(retryAfter(outcome.response), backOff(attempt));
        if (!isWorthRetrying(outcome) || attempt >= options.attempts || pause > LONGEST_PAUSE) {
            if (!outcome.response) throw outcome.error;
            return outcome;
        }
        await sleep(pause, request.signal);
    }
}

async function sendOnce(request, { fetch, timeout }) {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(new DOMException('No answer in time', 'TimeoutError')), timeout);
    try {
        const { referrer, referrerPolicy } = request;
        const signal = AbortSignal.any([request.signal, deadline.signal]);
        const response = await fetch(new Request(request.clone(), { signal, referrer, referrerPolicy }));
        // An answer that breaks off halfway is lost too.
        const body = await response.clone().blob();
        return { response, code: response.ok ? undefined : codeIn(await body.text()) };
    } catch (error) {
        return { error };
    } finally {
        clearTimeout(timer);
    }
}

function codeIn(problem) {
    try {
        return JSON.parse(problem).code;
    } catch {
        return undefined;
    }
}

function isWorthRetrying({ response, code }) {
    return !response || response.status === 503 || code === 'in-flight' || code === 'resource-busy';
}

/** A 5xx other than idem's own may come from a gateway that had passed the request on. */
function didNothing({ response, code }) {
    if (!response || response.redirected) return false;
    return code === 'store-unavailable' || (response.status >= 400 && response.status < 500 && !STARTED.has(code));
}

/** Retry-After is seconds or a date. A date is read against the server's clock, since the user's may be wrong. */
function retryAfter(response) {
    const value = response?.headers.get('Retry-After') ?? '';
    if (/^\d+$/.test(value)) return value * 1000;
    return Date.parse(value) - (Date.parse(response?.headers.get('Date')) || Date.now()) || 0;
}

function backOff(attempt) {
    return Math.min(250 * 2 ** attempt, 10_000) * (0.5 + Math.random() / 2);
}

function sleep(milliseconds, signal) {
    signal.throwIfAborted();
    return new Promise(resolve => {
        setTimeout(resolve, milliseconds);
        signal.addEventListener('abort', resolve, { once: true });
    });
}

/** Not crypto.randomUUID, which pages on plain HTTP lack. */
function randomKey() {
    return Array.from(crypto.getRandomValues(new Uint8Array(16)), byte => byte.toString(16).padStart(2, '0')).join('');
}

function meta(name) {
    return document.querySelector(`meta[name="${name}"]`)?.content || undefined;
}

/** Adds Spring Security's CSRF token, from the page or from its cookie. Other origins never get it. */
function withCsrf(request) {
    const cookie = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/)?.[1];
    const [header, token] = meta('_csrf')
        ? [meta('_csrf_header') ?? 'X-CSRF-TOKEN', meta('_csrf')]
        : ['X-XSRF-TOKEN', cookie];
    if (token && new URL(request.url).origin === location.origin && !request.headers.has(header)) {
        request.headers.set(header, token);
    }
    return request;
}

async function fetchToken(operation, options, init) {
    const path = meta('idem-token-path') ?? new URL('tokens', import.meta.url).href;
    const request = new Request(`${path.replace(/\/$/, '')}/${encodeURIComponent(operation)}`, { method: 'POST', ...init });
    // A form's own CSRF field is in the body. Spring would prefer a header, whose cookie value it may not accept.
    const { response } = await sendWithRetries(init.body ? request : withCsrf(request), options);
    const issued = await response.json().catch(() => null);
    if (!response.ok || !issued?.token) {
        const answer = response.redirected ? `a redirect to ${response.url}` : `status ${response.status}`;
        throw new Error(`idem: no token for '${operation}': ${request.url} answered with ${answer}`, { cause: response });
    }
    return issued;
}

class GuardedForm {
    static #all = new WeakMap();

    static of(form) {
        if (!this.#all.has(form)) this.#all.set(form, new GuardedForm(form));
        return this.#all.get(form);
    }

    #form;
    #field;
    #renewAt = 0;
    #renewal;
    #renewalTimer;
    #unlockTimer;
    #disabled = [];
    #locked = false;
    #resubmitting = false;
    /** Once the token has left, it stays: another try must be a repeat of the first. */
    #sent = false;

    constructor(form) {
        this.#form = form;
        this.#field = form.querySelector(`input[name="${KEY_FIELD}"]`)
            ?? form.appendChild(Object.assign(document.createElement('input'), { type: 'hidden', name: KEY_FIELD }));
    }

    /** The page is shown anew. Whatever the browser has put back into the field may be used up. */
    start() {
        this.unlock();
        this.#sent = false;
        this.#renewAt = 0;
        this.#renew();
    }

    submit(event) {
        const needsToken = !this.#sent && !this.#resubmitting && Date.now() >= this.#renewAt;
        if (this.#locked || needsToken) {
            event.preventDefault();
            event.stopImmediatePropagation();
            if (!this.#locked) this.#submitAfterRenewal(event.submitter);
            return;
        }
        const sentBefore = this.#sent;
        this.#locked = this.#sent = true;
        // Later, because a disabled button's value is not sent, and the page's own listeners may yet cancel.
        setTimeout(() => {
            if (event.defaultPrevented) {
                this.#sent = sentBefore;
                this.unlock();
                return;
            }
            this.#lock();
            // The page stays if the user presses Stop, or the answer is a download.
            this.#unlockTimer = setTimeout(() => this.unlock(), 1000 * (this.#form.dataset.idemUnlock ?? 10));
        });
    }

    async #submitAfterRenewal(submitter) {
        this.#lock();
        await this.#renew();
        this.unlock();
        // If the renewal failed, a token that the server put into the page may still do.
        if (this.#field.value) {
            this.#resubmitting = true;
            this.#form.requestSubmit(submitter?.form === this.#form ? submitter : null);
            this.#resubmitting = false;
        }
    }

    #renew() {
        const csrf = this.#form.querySelector('input[name="_csrf"]')?.value;
        const body = csrf ? new URLSearchParams({ _csrf: csrf }) : undefined;
        this.#renewal ??= fetchToken(this.#form.dataset.idem, { ...DEFAULTS, attempts: 3 }, { body })
            .then(issued => this.#use(issued))
            .catch(error => {
                const event = new CustomEvent('idem:error', { detail: error, bubbles: true, cancelable: true });
                if (this.#form.dispatchEvent(event)) console.error(error);
            })
            .finally(() => (this.#renewal = undefined));
        return this.#renewal;
    }

    #use({ token, expiresIn }) {
        if (this.#sent) return;
        const fresh = Math.min(Math.max(expiresIn, 1) * 1000 * 0.75, LONGEST_TIMER);
        this.#field.value = token;
        this.#renewAt = Date.now() + fresh;
        clearTimeout(this.#renewalTimer);
        // A hidden tab would keep its session alive for ever. It renews when it is submitted, as one that slept does.
        this.#renewalTimer = setTimeout(() => {
            if (!this.#sent && this.#form.isConnected && !document.hidden) this.#renew();
        }, fresh);
    }

    #lock() {
        this.#locked = true;
        this.#form.setAttribute('aria-busy', 'true');
        for (const button of document.querySelectorAll('button, input[type="submit"], input[type="image"]')) {
            if (button.form === this.#form && !button.disabled && ['submit', 'image'].includes(button.type)) {
                button.disabled = true;
                this.#disabled.push(button);
            }
        }
    }

    unlock() {
        clearTimeout(this.#unlockTimer);
        this.#locked = false;
        this.#form.removeAttribute('aria-busy');
        this.#disabled.splice(0).forEach(button => (button.disabled = false));
    }
}

/**
 * Clicks that follow each other closely on one spot are one wish. Once the page has changed under that spot, the rest of
 * them would press something that the user has not seen.
 */
class Bursts {
    /** Milliseconds and pixels between two clicks: a desktop's double click, and the width of a finger. */
    static #PAUSE = 500;
    static #REACH = 48;
    /** A page that comes later than this after a click is not taken for its answer. */
    static #LONGEST_LOAD = 10_000;
    static #STORED = 'idem.burst';

    /**
     * Newest first. Each has its spot on the screen and its last time. One that is `spent` takes no more clicks; the others
     * can tell whether their control has `moved` away.
     */
    #recent = [];

    /** Goes on with the burst of the page before. Clicks during the load reach no script, so its pause starts anew. */
    resume(restored) {
        const { x, y, date } = JSON.parse(Bursts.#storage(storage => storage.getItem(Bursts.#STORED)) ?? '{}');
        Bursts.#storage(storage => storage.removeItem(Bursts.#STORED));
        const goesOn = Date.now() - date < (restored ? Bursts.#PAUSE : Bursts.#LONGEST_LOAD);
        this.#recent = goesOn ? [{ x, y, at: performance.now(), spent: true }] : [];
    }

    /** Unlike a click, this also comes for a disabled button, and only once for a label and its field. */
    pointer(event) {
        const burst = this.#burstOf(event);
        if (burst) {
            burst.spent ||= burst.moved();
            burst.at = event.timeStamp;
            Bursts.#leaveForNextPage(burst);
        }
    }

    click(event) {
        // A script's or the keyboard's.
        if (!event.isTrusted || event.detail === 0) return;
        if (this.#burstOf(event)?.spent && !event.target.closest('[data-idem-rapid]')) {
            event.preventDefault();
            event.stopImmediatePropagation();
            return;
        }
        const { screenX: x, screenY: y, clientX, clientY, timeStamp: at } = event;
        const under = () => document.elementFromPoint(clientX, clientY);
        const control = under()?.closest('a, button, label, summary, [role="button"]') ?? under();
        const burst = { x, y, at, moved: () => !control?.contains(under()) };
        // One stray tap must not end a burst that is spent.
        this.#recent = [burst, ...this.#recent.filter(other => other.spent && at - other.at < Bursts.#PAUSE)];
        Bursts.#leaveForNextPage(burst);
    }

    /** A form that leaves the page is the change, however long its answer takes. */
    submit(event) {
        const [burst] = this.#recent;
        // Later, because the page's own listeners may yet cancel.
        setTimeout(() => {
            if (burst && !event.defaultPrevented) burst.spent = true;
        });
    }

    #burstOf({ timeStamp, screenX, screenY }) {
        return this.#recent.find(({ x, y, at }) => timeStamp - at < Bursts.#PAUSE && Math.hypot(screenX - x, screenY - y) <= Bursts.#REACH);
    }

    static #leaveForNextPage({ x, y }) {
        Bursts.#storage(storage => storage.setItem(Bursts.#STORED, JSON.stringify({ x, y, date: Date.now() })));
    }

    /** A browser that blocks cookies, or a sandboxed frame, throws. A burst then ends with its page. */
    static #storage(use) {
        try {
            return use(sessionStorage);
        } catch {
            return undefined;
        }
    }
}

// There is no document where a bundler renders pages on a server.
if (globalThis.document) {
    const eachForm = step => document.querySelectorAll('form[data-idem]').forEach(form => step(GuardedForm.of(form)));

    // On the window, so that it comes before the page's listeners and also covers forms that are added later.
    addEventListener('submit', event => {
        if (event.target.matches('form[data-idem]')) GuardedForm.of(event.target).submit(event);
    }, { capture: true });
    addEventListener('pageshow', event => event.persisted && eachForm(form => form.start()));
    // Firefox would restore the buttons as disabled.
    addEventListener('pagehide', () => eachForm(form => form.unlock()));
    eachForm(form => form.start());

    const bursts = new Bursts();
    addEventListener('pointerdown', event => bursts.pointer(event), { capture: true });
    addEventListener('pointerup', event => bursts.pointer(event), { capture: true });
    addEventListener('click', event => bursts.click(event), { capture: true });
    addEventListener('submit', event => bursts.submit(event), { capture: true });
    addEventListener('pageshow', event => event.persisted && bursts.resume(true));
    bursts.resume(false);
    // Ends the wait of idem.css.
    document.documentElement.getAnimations?.().find(each => each.animationName === 'idem-loading')?.finish();
}
