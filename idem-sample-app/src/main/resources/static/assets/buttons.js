import { action } from '/idem/idem.js';
import { read, refusal, report, reporting } from './page.js';

/** A button is one action for as long as its page is shown, so its second click is a repeat of its first. */
function onClick(button, work) {
    let send = action();
    button.closest('[hidden]')?.removeAttribute('hidden');
    addEventListener('pageshow', event => {
        if (event.persisted) send = action();
    });
    button.addEventListener('click', async () => {
        // A disabled button would lose the keyboard's focus.
        if (button.hasAttribute('aria-busy')) return;
        button.setAttribute('aria-busy', 'true');
        await reporting(button.parentElement, () => work(send));
        button.removeAttribute('aria-busy');
    });
}

async function showStock() {
    for (const { sku, stock } of await read(await fetch('/api/products'))) {
        document.getElementById(sku)?.querySelector('.stock').replaceChildren(stock);
    }
}

for (const button of document.querySelectorAll('[data-buy]')) {
    const sku = button.dataset.buy;
    onClick(button, async send => {
        const response = await send('/api/orders', {
            body: JSON.stringify({ sku, seen: 0 }),
            headers: { 'Content-Type': 'application/json' },
        });
        const body = await read(response);
        if (body.code === 'sold-out') await showStock();
        if (!response.ok && body.code !== 'order-again') throw refusal(body);
        location.assign(response.ok ? `/orders/${body.number}` : `/checkout/again?sku=${sku}`);
    });
}

const card = document.querySelector('[data-order]');
const { order, state } = card?.dataset ?? {};

async function hasMovedOn() {
    const now = await fetch(`/api/orders/${order}`).then(response => response.json()).catch(() => ({}));
    return (now.state ?? state) !== state;
}

for (const button of document.querySelectorAll('[data-step]')) {
    onClick(button, async send => {
        const response = await send(`/api/orders/${order}/${button.dataset.step}`);
        const body = await read(response);
        if (!response.ok && !await hasMovedOn()) throw refusal(body);
        // A refusal is shown beside the order's real state. After a 5xx, that state says all there is to say.
        if (!response.ok && response.status < 500) history.replaceState({ refusal: body.detail }, '');
        location.reload();
    });
}

if (order) {
    addEventListener('pageshow', event => event.persisted && location.reload());
    if (history.state?.refusal) report(card, history.state.refusal);
    history.replaceState(null, '');
}

if (state === 'PAYING') {
    const watch = setInterval(async () => {
        if (await hasMovedOn()) {
            clearInterval(watch);
            location.reload();
        }
    }, 500);
}
