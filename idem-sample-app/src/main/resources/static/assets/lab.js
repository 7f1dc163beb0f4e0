import { action } from '/idem/idem.js';
import { chip, element, Problem, read, reporting } from './page.js';

const pause = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));
const times = (count, step) => Promise.all(Array.from({ length: count }, step));

/** Each mishap sends its requests through one action of the helper, so that they carry one key. */
const MISHAPS = {
    clicks: {
        path: 'orders', request: 'Click', counts: ['order', 'order', 'orders'], annotation: '@Idempotent(waitFor = "10s")',
        why: 'All five clicks carried one key. The first to arrive ran, and the others waited and got its answer.',
        // The helper would wait for each answer. These copies of its request do not.
        deliver: async (request, send) => (await times(5, (_, i) => pause(40 * i).then(() => send(request.clone()))))[0],
    },
    lost: {
        path: 'orders', request: 'Try', counts: ['order', 'order', 'orders'], annotation: '@Idempotent(waitFor = "10s")',
        why: 'The answer was stored in the same commit as the order. The retry had the same key, and got that answer.',
        async deliver(request, send, log) {
            const response = await send(request);
            if (log.length > 1) return response;
            log[0].lost = true;
            throw new TypeError('The response was lost');
        },
    },
    charged: {
        path: 'payments', request: 'Try', counts: ['charge', 'charge', 'charges'], annotation: '@Idempotent, idempotency.step("charge", …)',
        why: 'The charge is a step, so its result outlived the failure. The retry got that result, and only booked it.',
    },
    closed: {
        path: 'abandoned-payments', request: 'Try', counts: ['order', 'order', 'orders'], annotation: '@Idempotent(finishAfter = "1s")',
        why: 'Both twins took the money, and the browser sent nothing more. A second later idem’s finisher retried, got the stored charge, and booked it.',
        attempts: 1, finisher: true,
    },
    soldOut: {
        path: 'last-items', request: 'Try', counts: ['refund', 'refund', 'refunds'], annotation: '@Idempotent, undoFor(SoldOut.class, …)',
        why: 'Both twins took the money, and found the item gone. The guarded charge has an undo, so idem refunded it before the buyer was told.',
    },
    callbacks: {
        path: 'callbacks', request: 'Callback', counts: ['payment', 'payment', 'payments'], annotation: '@Idempotent(key = "#callback.id")',
        why: 'The id in the callback is the key, so the provider need not send one. The other three got the first answer.',
        repeats: 4,
    },
    redelivery: {
        path: 'deliveries', request: 'Delivery', counts: ['points', 'credit', 'credits'], annotation: '@Idempotent(key = "#message.id", …)',
        why: 'The id in the message is the key. The listener ran once, and the other deliveries were only acknowledged.',
        repeats: 3,
    },
};

/** Returns the answer to every request that went out. */
async function fire({ path, repeats = 1, attempts = 3, deliver = (request, send) => send(request) }, run, twin) {
    const log = [];
    async function sendAndLog(request) {
        const entry = { lost: true };
        request.headers.set('X-Attempt', log.push(entry));
        const response = await fetch(request);
        const body = await read(response.clone());
        Object.assign(entry, {
            lost: false,
            response,
            text: response.ok ? Object.entries(body)[0].join(' ') : body.code ?? body.error ?? body.title,
        });
        return response;
    }
    const send = action({ attempts, fetch: request => deliver(request, sendAndLog, log) });
    const init = { body: JSON.stringify({ id: run }), headers: { 'Content-Type': 'application/json' } };
    await times(repeats, () => send(`/lab/${run}/${twin}/${path}`, init));
    return log;
}

function answerCell({ lost, response, text }) {
    if (lost) return element('td', '', element('span', 'chip bad', 'lost'), ' ', element('span', 'quiet', 'no answer'));
    return element('td', '', chip(response), ' ', element('code', '', text));
}

/** Returns the rows that the twins have written, once the finisher has come if the mishap needs it. */
async function rowsOf(run, { finisher }) {
    for (let look = 0; look < 150; look++) {
        const rows = await read(await fetch(`/lab/${run}/rows`));
        if (!finisher || rows.some(row => row.attempt > 1)) return rows;
        await pause(200);
    }
    throw new Problem('The finisher has not come. Check that idem.finish.enabled is on.');
}

/** Returns the twin's verdict. */
function show(section, mishap, log, rows) {
    const [kind, one, many] = mishap.counts;
    const count = rows.filter(row => row.kind === kind).length;
    // A row is wrong if it repeats an earlier one, or if it is a charge for which the buyer got nothing.
    const isRight = row => count > 0 && rows.every(other => other.kind !== row.kind || other.attempt >= row.attempt);
    function line(attempt, request, answer) {
        const left = rows.filter(row => row.attempt === attempt).map(row =>
            element('span', `row ${isRight(row) ? 'good' : 'bad'}`, element('b', '', row.kind), ` ${row.content}`));
        return element('tr', '',
            element('td', '', request),
            answer,
            element('td', '', ...(left.length ? left : [element('span', 'quiet', 'none')])));
    }
    const lines = log.map((entry, index) => line(index + 1, `${mishap.request} ${index + 1}`, answerCell(entry)));
    if (rows.some(row => row.attempt > log.length)) {
        lines.push(line(log.length + 1, 'Finisher', element('td', 'quiet', 'kept for a later retry')));
    }
    section.querySelector('tbody').replaceChildren(...lines);
    const verdict = section.querySelector('.verdict');
    verdict.textContent = `${count} ${count === 1 ? one : many}`;
    verdict.className = `verdict ${count === 1 ? 'good' : 'bad'}`;
    return verdict.textContent;
}

const buttons = document.querySelectorAll('[data-mishap]');
const sections = [...document.querySelectorAll('.twin')];
const why = document.querySelector('#why');

async function play(chosen) {
    const mishap = MISHAPS[chosen.dataset.mishap];
    const run = crypto.randomUUID();
    const logs = await Promise.all(sections.map(section => fire(mishap, run, section.id)));
    const rows = await rowsOf(run, mishap);
    const [without, guarded] = sections.map((section, i) => show(section, mishap, logs[i], rows.filter(row => row.twin === section.id)));
    document.querySelector('#guarded .annotation').textContent = mishap.annotation;
    buttons.forEach(button => button.setAttribute('aria-pressed', button === chosen));
    why.replaceChildren(element('strong', '', `${without} without idem, and ${guarded} with it. `), mishap.why);
    why.hidden = false;
    why.parentElement.scrollIntoView({ block: 'nearest' });
}

let playing = false;
buttons.forEach(button => button.addEventListener('click', async () => {
    if (playing) return;
    playing = true;
    button.setAttribute('aria-busy', 'true');
    await reporting(button.parentElement, () => play(button));
    button.removeAttribute('aria-busy');
    playing = false;
}));
