import { action } from '/idem/idem.js';
import { read, refusal, reporting } from './page.js';

/** A button is one action for as long as its page is shown, so its second click is a repeat of its first. */
function onClick(button, work) {
    let send = action();
    button.hidden = false;
    addEventListener('pageshow', event => {
        if (event.persisted) send = action();
    });
    button.addEventListener('click', async () => {
        button.disabled = true;
        await reporting(button.parentElement, () => work(send));
        button.disabled = false;
    });
}

for (const button of document.querySelectorAll('[data-buy]')) {
    const sku = button.dataset.buy;
    onClick(button, async send => {
        const response = await send('/api/orders', {
            body: JSON.stringify({ sku, seen: 0 }),
            headers: { 'Content-Type': 'application/json' },
        });
        const body = await read(response);
        if (!response.ok && body.code !== 'order-again') throw refusal(body);
        location.assign(response.ok ? `/orders/${body.number}` : `/checkout/again?sku=${sku}`);
    });
}

const { order, state } = document.querySelector('[data-order]')?.dataset ?? {};

for (const button of document.querySelectorAll('[data-step]')) {
    onClick(button, async send => {
        const response = await send(`/api/orders/${order}/${button.dataset.step}`);
        const body = await read(response);
        if (!response.ok) throw refusal(body);
        location.reload();
    });
}

if (order) {
    addEventListener('pageshow', event => event.persisted && location.reload());
}

if (state === 'PAYING') {
    const watch = setInterval(async () => {
        const now = await fetch(`/api/orders/${order}`).then(response => response.json()).catch(() => ({ state }));
        if (now.state !== state) {
            clearInterval(watch);
            location.reload();
        }
    }, 500);
}
