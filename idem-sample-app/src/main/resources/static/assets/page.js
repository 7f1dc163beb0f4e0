/** Something that the shop has said, in words for its visitor. */
export class Problem extends Error {}

export function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
}

export function chip({ status, headers }) {
    if (headers.has('Idempotent-Replayed')) return element('span', 'chip replay', `${status} replayed`);
    return element('span', status < 400 ? 'chip' : 'chip bad', status);
}

/** Returns an answer's JSON. A page whose session has gone gets 403 for its CSRF token, or 401 without its cookie. */
export function read(response) {
    if (response.status === 401 || response.status === 403) {
        throw new Problem('Your session has ended, or another tab has changed it. Reload this page to go on.');
    }
    return response.json();
}

export function refusal(body) {
    return new Problem(body.detail ?? 'The shop has failed. It is safe to click again.');
}

/** Says what is wrong just below the given element, where the visitor is looking. */
export function report(place, message) {
    const problem = document.querySelector('#problem');
    problem.textContent = message;
    problem.hidden = false;
    place.after(problem);
    problem.scrollIntoView({ block: 'nearest' });
}

/** Does the work, and reports if that fails. */
export async function reporting(place, work) {
    document.querySelector('#problem').hidden = true;
    try {
        await work();
    } catch (error) {
        report(place, error instanceof Problem ? error.message : 'The shop did not answer. It is safe to click again.');
    }
}
