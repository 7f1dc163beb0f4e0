const quantity = document.querySelector('[name=quantity]');
const total = document.querySelector('.total');

function showTotal() {
    const count = quantity.valueAsNumber;
    total.textContent = quantity.validity.valid
        ? `Total for ${count}: $${(count * total.dataset.cents / 100).toFixed(2)}`
        : 'Choose a quantity from 1 to 99.';
}

quantity.addEventListener('input', showTotal);
// After Back, the browser puts the old quantity into the field without an input event.
addEventListener('pageshow', () => setTimeout(showTotal));
showTotal();
