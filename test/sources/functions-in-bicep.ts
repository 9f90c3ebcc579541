// Expressions in Bicep, one or more for each template function that the compiler can also work out by itself.

export const EXPRESSIONS = `
array('a')
concat([1], [2, 3])
concat('a', 'b', 1)
contains('OneTwo', 'two')
contains(['a', 'B'], 'b')
contains({ Key: 1 }, 'key')
[empty(''), empty([]), empty({}), empty(' '), empty(null)]
[first('abc'), first([1, 2]), last('abc'), last([1, 2])]
flatten([[1], [], [2, [3]]])
[indexOf('abCabc', 'c'), lastIndexOf('abCabc', 'C'), indexOf('a', 'z'), indexOf(['a', 'A'], 'A')]
intersection(['a', 'b', 'B'], ['B', 'a'])
intersection({ a: 1, b: 2 }, { a: 1, b: 3 })
union(['a', 'b'], ['B', 'a'])
union({ a: 1, b: 1 }, { A: 2, b: null })
union({ a: { x: 1, l: [1] } }, { a: { y: 2, l: [2] } })
shallowMerge([{ a: { x: 1 } }, { a: { y: 2 } }])
map(items({ a_b: 1, ab: 2 }), each => each.key)
objectKeys({ b: 1, a_b: 2, C: 3, ab: 4 })
[length('maße'), length([1]), length({ a: 1 })]
range(-2, 4)
[skip('abc', 1), skip([1, 2], 5), skip('abc', -1), take('abc', 2), take([1, 2], 0), take('abc', 9)]
json('{"a":null}').?a ?? 'none'
json('{"a":1}').?b.c ?? 'none'
sort(['b', 'A', 'a', 'deny_c', 'Deny-a'], (x, y) => x < y)
groupBy(['a', 'A', 'b'], each => each)
filter([1, 2, 3, 4], (each, at) => each > 1 && at < 3)
reduce([1, 2, 3], 0, (sum, each) => sum * 10 + each)
toObject(['a', 'b'], each => each, each => toUpper(each))
mapValues({ a: 1, b: 2 }, each => each * 2)
[guid('a'), guid('a', 'b'), guid('Maße', '')]
[uniqueString('a'), uniqueString('a', 'b'), uniqueString('a rather longer text, with ü')]
[cidrHost('10.0.0.0/24', 3), cidrSubnet('10.0.0.0/16', 24, 2)]
parseCidr('10.1.2.0/23')
[7 / 2, -7 / 2, 7 % 3, -7 % 3, min(3, 1), max([3, 1]), int('-12')]
[bool('TRUE'), bool(0), bool(2)]
['a' < 'B', 'a' <= 'A', 'b' > 'A', 'a' == 'A', 'a' =~ 'A', [1] == [1], { a: 1 } == { a: 1 }]
[base64('maße'), base64ToString('bWHDn2U='), base64ToJson('eyJhIjoxfQ==')]
[dataUri('hi'), dataUriToString('data:;base64,aGk=')]
[startsWith('Abc', 'a'), endsWith('abC', 'c')]
format('{0}-{1}-{0} {{x}}', 'a', true)
[format('{0:D3}', 7), format('{0:N0}', 1234567), format('{0,4}|{0,-4}|', 'a')]
join(['a', 1, true], ', ')
[padLeft('7', 3, '0'), padLeft(7, 3)]
replace('aAa', 'a', 'bb')
[split('a,b,,c', ','), split('a,b;c', [',', ';']), split('', ',')]
[string(true), string(1), string([1, 'a']), string({ a: { b: null } })]
[substring('abcdef', 2), substring('abcdef', 2, 2)]
[toLower('ÀB'), toUpper('maße'), trim(' a b ')]
[uri('https://a.example/b/c.json', 'd/e.json'), uri('https://a.example/b/', '../e.json')]
[uriComponent('a b/ü?&=!'), uriComponentToString('a%20b%2F%C3%BC')]
map(['P1M', 'P14M', 'P2Y', '-P6M', 'PT36H'], length => dateTimeAdd('2027-01-31T00:00:00Z', length))
[dateTimeAdd('20270101T000000Z', 'P1D'), dateTimeAdd('2027-01-01', 'P1D', 'o'), dateTimeAdd('2027-01-01', 'P1D', 'yyyy-MM-dd')]
[dateTimeToEpoch('2027-01-01T00:00:00Z'), dateTimeFromEpoch(1798761600)]
`
  .trim()
  .split('\n');
