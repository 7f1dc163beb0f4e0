import { action } from '/idem/idem.js';

const pause = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));
const times = (count, step) => Promise.all(Array.from({ length: count }, step));

/** Each mishap sends its requests through one action of the helper, so that they carry one key. */
const MISHAPS = {
    clicks: {
        path: 'orders', request: 'Click', counts: ['order', 'order', 'orders'], annotation: '@Idempotent(waitFor = "10s")',
        // The helper would wait for each answer. These copies of its request do not.
        deliver: async (request, send) => (await times(5, (_, i) => pause(40 * i).then(() => send(request.clone()))))[0],
    },
    lost: {
        path: 'orders', request: 'Try', counts: ['order', 'order', 'orders'], annotation: '@Idempotent(waitFor = "10s")',
        async deliver(request, send, log) {
            const response = await send(request);
            if (log.length > 1) return response;
            log[0].lost = true;
            throw new TypeError('The response was lost');
        },
    },
    charged: {
        path: 'payments', request: 'Try', counts: ['charge', 'charge', 'charges'], annotation: '@Idempotent, idempotency.step("charge", …)',
    },
    callbacks: {
        path: 'callbacks', request: 'Callback', counts: ['payment', 'payment', 'payments'], annotation: '@Idempotent(key = "#callback.id")',
        repeats: 4,
    },
    redelivery: {
        path: 'deliveries', request: 'Delivery', counts: ['points', 'credit', 'credits'], annotation: '@Idempotent(key = "#message.id", …)',
        repeats: 3,
    },
};

/** Returns the answer to every request that went out. */
async function fire({ path, repeats = 1, deliver = (request, send) => send(request) }, run, twin) {
    const log = [];
    async function sendAndLog(request) {
        const entry = { lost: true };
        request.headers.set('X-Attempt', log.push(entry));
        const response = await fetch(request);
        if (response.status === 403) throw new Error('The session has ended');
        const body = await response.clone().json();
        Object.assign(entry, {
            lost: false,
            status: response.status,
            replayed: response.headers.has('Idempotent-Replayed'),
            text: response.ok ? Object.entries(body)[0].join(' ') : body.code ?? body.error ?? body.title,
        });
        return response;
    }
    const send = action({ attempts: 3, fetch: request => deliver(request, sendAndLog, log) });
    const init = { body: JSON.stringify({ id: run }), headers: { 'Content-Type': 'application/json' } };
    await times(repeats, () => send(`/lab/${run}/${twin}/${path}`, init));
    return log;
}

function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
}

function answerCell({ lost, status, replayed, text }) {
    if (lost) return element('td', '', element('span', 'chip bad', 'lost'), ' ', element('span', 'quiet', 'no answer'));
    const chip = replayed ? element('span', 'chip replay', `${status} replayed`) : element('span', status < 500 ? 'chip' : 'chip bad', status);
    return element('td', '', chip, ' ', element('code', '', text));
}

function show(section, mishap, log, rows) {
    const [kind, one, many] = mishap.counts;
    const isFirst = row => rows.every(other => other.kind !== row.kind || other.attempt >= row.attempt);
    section.querySelector('tbody').replaceChildren(...log.map((entry, index) => {
        const left = rows.filter(row => row.attempt === index + 1).map(row =>
            element('span', `row ${isFirst(row) ? 'good' : 'bad'}`, element('b', '', row.kind), ` ${row.content}`));
        return element('tr', '',
            element('td', '', `${mishap.request} ${index + 1}`),
            answerCell(entry),
            element('td', '', ...(left.length ? left : [element('span', 'quiet', 'none')])));
    }));
    const count = rows.filter(row => row.kind === kind).length;
    const verdict = section.querySelector('.verdict');
    verdict.textContent = `${count} ${count === 1 ? one : many}`;
    verdict.className = `verdict ${count === 1 ? 'good' : 'bad'}`;
}

const buttons = document.querySelectorAll('[data-mishap]');
const sections = [...document.querySelectorAll('.twin')];
const problem = document.querySelector('#problem');

async function play(chosen) {
    const mishap = MISHAPS[chosen.dataset.mishap];
    const run = crypto.randomUUID();
    const logs = await Promise.all(sections.map(section => fire(mishap, run, section.id)));
    const rows = await (await fetch(`/lab/${run}/rows`)).json();
    sections.forEach((section, i) => show(section, mishap, logs[i], rows.filter(row => row.twin === section.id)));
    document.querySelector('#guarded .annotation').textContent = mishap.annotation;
    buttons.forEach(button => button.setAttribute('aria-pressed', button === chosen));
}

let playing = false;
buttons.forEach(button => button.addEventListener('click', async () => {
    if (playing) return;
    playing = problem.hidden = true;
    button.setAttribute('aria-busy', 'true');
    try {
        await play(button);
    } catch {
        problem.textContent = 'The shop did not answer. Check that it is running, and reload this page.';
        problem.hidden = false;
    }
    button.removeAttribute('aria-busy');
    playing = false;
}));
