import { action } from '/idem/idem.js';
import { chip, element, read, refusal, reporting } from './page.js';

const coupon = ({ campaign, code }) => `${campaign}: ${code}`;
const review = ({ buyer, stars, comment }) => `${'★'.repeat(stars)} ${comment} (${buyer})`;
const points = balance => `${balance.points} points`;

/** For a form's fields: where they go, where what the shop has kept is read, and how one of those is put in words. */
const EXTRAS = {
    coupons: ({ campaign }) => ({ to: `/api/coupons/${campaign}`, kept: '/api/coupons', describe: coupon }),
    reviews: ({ sku, stars, comment }) => ({
        to: `/api/products/${sku}/reviews`, body: { stars: Number(stars), comment }, kept: `/api/products/${sku}/reviews`, describe: review,
    }),
    points: () => ({ to: '/api/points/redelivery', kept: '/api/points', describe: points }),
};

const line = (text, ...labels) => element('li', '', element('div', 'quiet', text), ...labels);

for (const section of document.querySelectorAll('section[id]')) {
    const form = section.querySelector('form');
    const extra = () => EXTRAS[section.id](Object.fromEntries(new FormData(form)));
    const answers = section.querySelector('.answers');
    /** Counts the visitor's actions, so that a slow answer to an earlier action is dropped. */
    let turn = 0;

    function nextTurn() {
        answers.replaceChildren();
        return ++turn;
    }

    async function showKept() {
        const { kept, describe } = extra();
        const items = [await read(await fetch(kept))].flat();
        if (kept !== extra().kept) return;
        section.querySelector('.kept').replaceChildren(...items.map(item => line(describe(item))));
    }

    /** Each request has a key of its own, which these endpoints ignore: they know a repeat by other means. */
    async function sendOnce() {
        const { to, body, describe } = extra();
        const response = await action()(to, { body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } });
        const answer = await read(response);
        if (!response.ok) throw refusal(answer);
        return line(describe(answer), chip(response));
    }

    form.addEventListener('submit', event => {
        event.preventDefault();
        reporting(form, async () => {
            const asked = nextTurn();
            const lines = await Promise.all(Array.from({ length: event.submitter.value }, sendOnce));
            if (asked === turn) answers.replaceChildren(...lines);
            await showKept();
            answers.scrollIntoView({ block: 'nearest' });
        });
    });
    form.addEventListener('input', nextTurn);
    form.elements.sku?.addEventListener('change', () => {
        nextTurn();
        reporting(form, showKept);
    });
    form.hidden = false;
    reporting(form, showKept);
}
