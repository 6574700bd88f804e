<?php
declare(strict_types=1);
require '/usr/share/php/Twig/autoload.php';

$twig = new Twig\Environment(new Twig\Loader\ArrayLoader());
for ($i = 0; $i < 60; ++$i) {
    $source = str_repeat("{% for row in rows %}<li>{{ row|upper }} {{ loop.index * $i }}</li>{% endfor %}\n", 50);
    echo md5($twig->createTemplate($source)->render(['rows' => range('A', 'z')])), "\n";
}
